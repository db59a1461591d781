// Package raw speaks the protocol directly, to offer schemas that neither SDK can declare.
package raw

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"trestle/providers/internal/catalog"
	"trestle/providers/internal/cloud"
	"trestle/providers/internal/model"
)

// New makes the provider.
func New() tfprotov6.ProviderServer {
	resources := map[string]cloud.Resource{}
	for _, resource := range catalog.Raw.Resources() {
		resources[resource.Type] = resource
	}
	return &server{resources: resources}
}

type server struct {
	// Nil, so a call for something that the schema does not offer crashes the provider.
	tfprotov6.ProviderServer
	resources  map[string]cloud.Resource
	settings   cloud.Settings
	schemaSent atomic.Bool
}

func diagnose(err error) []*tfprotov6.Diagnostic {
	if err == nil {
		return nil
	}
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: err.Error()}}
}

func (s *server) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	s.schemaSent.Store(true)
	schemas := map[string]*tfprotov6.Schema{}
	for name, resource := range s.resources {
		schemas[name] = &tfprotov6.Schema{Block: blockOf(resource.Members)}
	}
	return &tfprotov6.GetProviderSchemaResponse{Provider: &tfprotov6.Schema{Block: blockOf(catalog.Raw.Settings())}, ResourceSchemas: schemas}, nil
}

func (*server) GetResourceIdentitySchemas(context.Context, *tfprotov6.GetResourceIdentitySchemasRequest) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov6.GetResourceIdentitySchemasResponse{}, nil
}

func (*server) GetFunctions(context.Context, *tfprotov6.GetFunctionsRequest) (*tfprotov6.GetFunctionsResponse, error) {
	return &tfprotov6.GetFunctionsResponse{}, nil
}

func (*server) ValidateProviderConfig(context.Context, *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	return &tfprotov6.ValidateProviderConfigResponse{}, nil
}

func (s *server) ConfigureProvider(_ context.Context, request *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	if !s.schemaSent.Load() {
		return &tfprotov6.ConfigureProviderResponse{Diagnostics: diagnose(errors.New("this process was not asked for its schema"))}, nil
	}
	s.settings = decode(request.Config, catalog.Raw.Settings())
	return &tfprotov6.ConfigureProviderResponse{}, nil
}

func (*server) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	return &tfprotov6.StopProviderResponse{}, nil
}

func (*server) ValidateResourceConfig(context.Context, *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{}, nil
}

func (s *server) UpgradeResourceState(_ context.Context, request *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	var state model.Object
	err := model.ParseJSON(request.RawState.JSON, &state)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: encode(state, s.resources[request.TypeName].Members), Diagnostics: diagnose(err)}, nil
}

func (s *server) PlanResourceChange(_ context.Context, request *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	members := s.resources[request.TypeName].Members
	planned := decode(request.ProposedNewState, members)
	if planned != nil && !reflect.DeepEqual(planned, decode(request.PriorState, members)) {
		members.Walk(planned, "", func(member model.Member, holder model.Object, _ string) {
			if member.Is(model.Computed) && holder[member.Name] == nil {
				holder[member.Name] = model.Unknown
			}
		})
	}
	return &tfprotov6.PlanResourceChangeResponse{
		PlannedState:    encode(planned, members),
		RequiresReplace: []*tftypes.AttributePath{tftypes.NewAttributePath().WithAttributeName("name")},
	}, nil
}

func (s *server) ApplyResourceChange(ctx context.Context, request *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	resource := s.resources[request.TypeName]
	prior, planned := decode(request.PriorState, resource.Members), decode(request.PlannedState, resource.Members)
	var object model.Object
	var err error
	switch {
	case planned == nil:
		err = resource.Delete(ctx, cloud.NameOf(prior))
	case prior == nil:
		object, err = resource.Create(ctx, s.settings, planned)
	default:
		object, err = resource.Update(ctx, s.settings, planned)
	}
	return &tfprotov6.ApplyResourceChangeResponse{NewState: encode(object, resource.Members), Diagnostics: diagnose(err)}, nil
}

func (s *server) ReadResource(_ context.Context, request *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	resource := s.resources[request.TypeName]
	object, err := resource.Read(cloud.NameOf(decode(request.CurrentState, resource.Members)))
	return &tfprotov6.ReadResourceResponse{NewState: encode(object, resource.Members), Diagnostics: diagnose(err)}, nil
}

func (s *server) ImportResourceState(_ context.Context, request *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	stub := encode(model.Object{"id": request.ID}, s.resources[request.TypeName].Members)
	return &tfprotov6.ImportResourceStateResponse{ImportedResources: []*tfprotov6.ImportedResource{{TypeName: request.TypeName, State: stub}}}, nil
}
