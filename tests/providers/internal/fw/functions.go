package fw

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// arguments fills its targets with the arguments of a call.
type arguments func(targets ...any)

type providerFunction struct {
	name       string
	definition function.Definition
	run        func(arguments) (any, *function.FuncError)
}

func (*testProvider) Functions(context.Context) (makers []func() function.Function) {
	for _, each := range functions {
		makers = append(makers, func() function.Function { return each })
	}
	return makers
}

func takes(parameter function.Parameter, result function.Return) function.Definition {
	return function.Definition{Parameters: []function.Parameter{parameter}, Return: result}
}

func only[T any](read arguments) (argument T) {
	read(&argument)
	return argument
}

var pairType = map[string]attr.Type{"pair_key": types.StringType, "pair_value": types.StringType}

var functions = []providerFunction{
	{"upper", takes(function.StringParameter{Name: "text"}, function.StringReturn{}),
		func(read arguments) (any, *function.FuncError) { return strings.ToUpper(only[string](read)), nil }},
	{"join", function.Definition{
		Parameters:        []function.Parameter{function.StringParameter{Name: "separator"}},
		VariadicParameter: function.StringParameter{Name: "parts"},
		Return:            function.StringReturn{},
	}, func(read arguments) (any, *function.FuncError) {
		var separator string
		var parts []string
		read(&separator, &parts)
		return strings.Join(parts, separator), nil
	}},
	{"or_default", takes(function.StringParameter{Name: "text", AllowNullValue: true}, function.StringReturn{}),
		func(read arguments) (any, *function.FuncError) {
			if text := only[*string](read); text != nil {
				return *text, nil
			}
			return "default", nil
		}},
	{"split_pair", takes(function.StringParameter{Name: "text"}, function.ObjectReturn{AttributeTypes: pairType}),
		func(read arguments) (any, *function.FuncError) {
			key, value, found := strings.Cut(only[string](read), "=")
			if !found {
				return nil, function.NewArgumentFuncError(0, key+" has no equals sign")
			}
			return types.ObjectValueMust(pairType, map[string]attr.Value{"pair_key": types.StringValue(key), "pair_value": types.StringValue(value)}), nil
		}},
	{"fail", takes(function.StringParameter{Name: "message"}, function.StringReturn{}),
		func(read arguments) (any, *function.FuncError) { return nil, function.NewFuncError(only[string](read)) }},
	{"echo", takes(function.DynamicParameter{Name: "value", AllowNullValue: true}, function.DynamicReturn{}),
		func(read arguments) (any, *function.FuncError) { return only[types.Dynamic](read), nil }},
}

func (f providerFunction) Metadata(_ context.Context, _ function.MetadataRequest, response *function.MetadataResponse) {
	response.Name = f.name
}

func (f providerFunction) Definition(_ context.Context, _ function.DefinitionRequest, response *function.DefinitionResponse) {
	response.Definition = f.definition
}

func (f providerFunction) Run(ctx context.Context, request function.RunRequest, response *function.RunResponse) {
	result, err := f.run(func(targets ...any) { response.Error = request.Arguments.Get(ctx, targets...) })
	if response.Error = function.ConcatFuncErrors(response.Error, err); response.Error == nil {
		response.Error = response.Result.Set(ctx, result)
	}
}
