package fw

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"

	"trestle/providers/internal/cloud"
	"trestle/providers/internal/model"
)

func (*testProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return lease{} }}
}

// lease is an ephemeral resource. It stores nothing, so tests observe it in the log of calls.
type lease struct{}

// term is a lease's private state.
type term struct {
	Name     string  `json:"name"`
	Seconds  float64 `json:"seconds"`
	Renewals int     `json:"renewals"`
}

const termKey = "term"

// keep stores the term and returns when to renew it.
func (t term) keep(ctx context.Context, private privateState) time.Time {
	private.SetKey(ctx, termKey, model.Must(json.Marshal(t)))
	if t.Seconds == 0 {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(t.Seconds * float64(time.Second)))
}

func (lease) Metadata(_ context.Context, _ ephemeral.MetadataRequest, response *ephemeral.MetadataResponse) {
	response.TypeName = "fw_lease"
}

func (lease) Schema(_ context.Context, _ ephemeral.SchemaRequest, response *ephemeral.SchemaResponse) {
	response.Schema.Attributes = map[string]schema.Attribute{
		"name":          schema.StringAttribute{Required: true},
		"renew_seconds": schema.NumberAttribute{Optional: true},
		"value":         schema.StringAttribute{Computed: true, Sensitive: true},
		"holder":        schema.StringAttribute{Computed: true},
	}
}

func (lease) Open(ctx context.Context, request ephemeral.OpenRequest, response *ephemeral.OpenResponse) {
	object := objectOf(request.Config.Raw, request.Config.Schema)
	opened := term{Name: cloud.NameOf(object)}
	if seconds, ok := object["renew_seconds"].(json.Number); ok {
		opened.Seconds = model.Must(seconds.Float64())
	}
	object["value"], object["holder"] = "SECRET-lease/"+opened.Name, opened.Name
	response.Result.Raw = valueOf(object, response.Result.Schema)
	response.RenewAt = opened.keep(ctx, response.Private)
}

func (lease) Renew(ctx context.Context, request ephemeral.RenewRequest, response *ephemeral.RenewResponse) {
	stored, _ := request.Private.GetKey(ctx, termKey)
	var renewed term
	if !report(&response.Diagnostics, json.Unmarshal(stored, &renewed)) {
		renewed.Renewals++
		response.RenewAt = renewed.keep(ctx, response.Private)
	}
}

func (lease) Close(context.Context, ephemeral.CloseRequest, *ephemeral.CloseResponse) {}
