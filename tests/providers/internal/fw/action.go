package fw

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"trestle/providers/internal/cloud"
)

func (*testProvider) Actions(context.Context) []func() action.Action {
	return []func() action.Action{func() action.Action { return announce{} }}
}

// announce is an action. It stores nothing, so tests observe it in the log of calls.
type announce struct{}

func (announce) Metadata(_ context.Context, _ action.MetadataRequest, response *action.MetadataResponse) {
	response.TypeName = "fw_announce"
}

func (announce) Schema(_ context.Context, _ action.SchemaRequest, response *action.SchemaResponse) {
	response.Schema.Attributes = map[string]schema.Attribute{
		"name":     schema.StringAttribute{Required: true},
		"password": schema.StringAttribute{Optional: true},
		"labels":   schema.SetAttribute{Optional: true, ElementType: types.StringType},
		"triggers": schema.StringAttribute{Optional: true},
	}
	response.Schema.Blocks = map[string]schema.Block{"audience": schema.ListNestedBlock{
		NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
			"team_name": schema.StringAttribute{Optional: true},
		}},
	}}
}

func (announce) Invoke(ctx context.Context, request action.InvokeRequest, response *action.InvokeResponse) {
	config := objectOf(request.Config.Raw, request.Config.Schema)
	name := cloud.NameOf(config)
	response.SendProgress(action.InvokeProgressEvent{Message: "announcing " + name})
	fault := cloud.FindFault("announce", "fw_announce", name, config)
	if report(&response.Diagnostics, fault.Wait(ctx)) {
		return
	}
	if fault.Error != "" {
		response.Diagnostics.AddError(fault.Error, fault.Detail)
		return
	}
	response.SendProgress(action.InvokeProgressEvent{Message: fmt.Sprintf("announced with %v", config["password"])})
}
