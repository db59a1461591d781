package fw

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"

	"trestle/providers/internal/cloud"
)

// identified is a resource with an identity, which can therefore be listed.
type identified struct{ managed }

func (i identified) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, response *resource.IdentitySchemaResponse) {
	attributes := map[string]identityschema.Attribute{}
	for _, name := range i.spec.Identity {
		attributes[name] = identityschema.StringAttribute{RequiredForImport: name == "name", OptionalForImport: name != "name"}
	}
	response.IdentitySchema = identityschema.Schema{Version: i.spec.IdentityVersion, Attributes: attributes}
}

func (i identified) UpgradeIdentity(context.Context) map[int64]resource.IdentityUpgrader {
	return map[int64]resource.IdentityUpgrader{i.spec.IdentityVersion - 1: {
		IdentityUpgrader: func(_ context.Context, request resource.UpgradeIdentityRequest, response *resource.UpgradeIdentityResponse) {
			response.Identity.Raw = valueOf(parse(request.RawIdentity.JSON), response.Identity.Schema)
		},
	}}
}

func (identified) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, response *list.ListResourceSchemaResponse) {
	response.Schema.Attributes = map[string]listschema.Attribute{"name_prefix": listschema.StringAttribute{Optional: true}}
}

func (i identified) List(ctx context.Context, request list.ListRequest, stream *list.ListResultsStream) {
	prefix, _ := objectOf(request.Config.Raw, request.Config.Schema)["name_prefix"].(string)
	objects, err := i.spec.List(prefix)
	var diagnostics diag.Diagnostics
	if report(&diagnostics, err) {
		stream.Results = list.ListResultsStreamDiagnostics(diagnostics)
		return
	}
	if request.Limit > 0 {
		objects = objects[:min(len(objects), int(request.Limit))]
	}
	stream.Results = func(yield func(list.ListResult) bool) {
		for _, object := range objects {
			result := request.NewListResult(ctx)
			result.DisplayName = cloud.NameOf(object)
			result.Identity.Raw = valueOf(object, result.Identity.Schema)
			if request.IncludeResource {
				result.Resource.Raw = i.stateOf(object, result.Resource.Schema)
			}
			if !yield(result) {
				return
			}
		}
	}
}
