// Package sdk offers the catalog through terraform-plugin-sdk.
package sdk

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"trestle/providers/internal/catalog"
	"trestle/providers/internal/cloud"
	"trestle/providers/internal/model"
)

// New makes the provider's server.
func New() tfprotov5.ProviderServer {
	return Provider().GRPCProvider()
}

// Provider makes the provider, in the form that Pulumi's static bridge links in.
func Provider() *schema.Provider {
	provider := &schema.Provider{
		Schema:         schemaOf(catalog.SDK.Settings()),
		ResourcesMap:   map[string]*schema.Resource{},
		DataSourcesMap: map[string]*schema.Resource{},
		ConfigureContextFunc: func(_ context.Context, data *schema.ResourceData) (any, diag.Diagnostics) {
			return cloud.Settings(get(data, catalog.SDK.Settings())), nil
		},
	}
	for _, spec := range catalog.SDK.Resources() {
		provider.ResourcesMap[spec.Type] = resource{spec, managed(spec.Members)}.build()
	}
	for _, spec := range catalog.SDK.DataSources() {
		provider.DataSourcesMap[spec.Type] = dataSource(spec)
	}
	return provider
}

func dataSource(spec cloud.DataSource) *schema.Resource {
	members := managed(spec.Members)
	return &schema.Resource{
		Schema: schemaOf(members),
		ReadContext: func(_ context.Context, data *schema.ResourceData, settings any) diag.Diagnostics {
			name := data.Get("name").(string)
			object, err := spec.Read(settings.(cloud.Settings), name)
			if err != nil {
				return diag.FromErr(err)
			}
			object["name"] = name
			data.SetId(object["id"].(string))
			return diag.FromErr(set(data, members, object))
		},
	}
}

type resource struct {
	cloud.Resource
	managed model.Members
}

func (r resource) build() *schema.Resource {
	built := &schema.Resource{
		Schema:        schemaOf(r.managed),
		SchemaVersion: int(r.Version),
		UseJSONNumber: true,
		CustomizeDiff: r.plan,
		CreateContext: r.writer(r.Create),
		UpdateContext: r.writer(r.Update),
		ReadContext:   r.read,
		DeleteContext: func(ctx context.Context, data *schema.ResourceData, _ any) diag.Diagnostics {
			return diag.FromErr(r.Delete(ctx, data.Id()))
		},
		Importer: &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
	}
	if r.Members.Has("timeouts") {
		limit := schema.DefaultTimeout(20 * time.Minute)
		built.Timeouts = &schema.ResourceTimeout{Create: limit, Read: limit, Update: limit, Delete: limit}
	}
	if r.Identity != nil {
		built.Importer.StateContext = schema.ImportStatePassthroughWithIdentity("name")
		built.Identity = r.identity()
	}
	if r.Upgrade != nil {
		built.StateUpgraders = []schema.StateUpgrader{{
			Version: int(r.Version - 1),
			Type:    cty.EmptyObject, // Only states from before Terraform 0.12 need it.
			Upgrade: func(_ context.Context, state model.Object, _ any) (model.Object, error) {
				r.Upgrade(state)
				return state, nil
			},
		}}
	}
	return built
}

func (r resource) identity() *schema.ResourceIdentity {
	identity := &schema.ResourceIdentity{
		Version: r.IdentityVersion,
		SchemaFunc: func() map[string]*schema.Schema {
			return map[string]*schema.Schema{"name": {Type: schema.TypeString, RequiredForImport: true}}
		},
	}
	for version := range r.IdentityVersion {
		identity.IdentityUpgraders = append(identity.IdentityUpgraders, schema.IdentityUpgrader{
			Version: version,
			Upgrade: func(_ context.Context, old model.Object, _ any) (model.Object, error) { return old, nil },
		})
	}
	return identity
}

func isVolatile(member model.Member) bool {
	return member.Is(model.Computed) && !member.Is(model.Stable)
}

func (r resource) plan(_ context.Context, diff *schema.ResourceDiff, meta any) (err error) {
	if r.Members.Has("tags_all") {
		settings, _ := meta.(cloud.Settings)
		if diff.GetRawPlan().GetAttr("tags").IsWhollyKnown() {
			err = diff.SetNew("tags_all", settings.AllTags(diff.Get("tags")))
		} else {
			err = diff.SetNewComputed("tags_all")
		}
	}
	changed := false
	for _, member := range r.managed {
		// A write-only value is never in the prior state, so it always looks changed.
		if !member.Is(model.WriteOnly) {
			changed = changed || len(diff.GetChangedKeysPrefix(member.Name)) > 0 && diff.HasChange(member.Name)
		}
	}
	for _, member := range r.managed {
		if changed && isVolatile(member) {
			err = errors.Join(err, diff.SetNewComputed(member.Name))
		}
	}
	return err
}

type write func(context.Context, cloud.Settings, model.Object) (model.Object, error)

func (r resource) writer(write write) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
	return func(ctx context.Context, data *schema.ResourceData, settings any) diag.Diagnostics {
		object, err := write(ctx, settings.(cloud.Settings), r.planned(data))
		if object == nil {
			data.Partial(true)
			return diag.FromErr(err)
		}
		data.SetId(cloud.NameOf(object))
		return append(r.read(ctx, data, settings), diag.FromErr(err)...)
	}
}

// planned returns what to store, with an unknown for each computed value that has yet to be made.
func (r resource) planned(data *schema.ResourceData) model.Object {
	object := get(data, r.managed)
	object["id"] = data.Id()
	for _, member := range r.managed {
		if isVolatile(member) {
			object[member.Name] = model.Unknown
		} else if member.Is(model.WriteOnly) {
			object[member.Name] = nil
			if configured := data.GetRawConfig().GetAttr(member.Name); !configured.IsNull() {
				object[member.Name] = configured.AsString()
			}
		}
	}
	r.managed.Walk(object, "", func(member model.Member, holder model.Object, _ string) {
		if member.Is(model.Computed) && holder[member.Name] == "" {
			holder[member.Name] = model.Unknown
		}
	})
	return object
}

func (r resource) read(_ context.Context, data *schema.ResourceData, _ any) diag.Diagnostics {
	object, err := r.Read(data.Id())
	if err != nil {
		return diag.FromErr(err)
	}
	if object == nil {
		data.SetId("")
		return nil
	}
	if r.Identity != nil {
		err = model.Must(data.Identity()).Set("name", data.Id())
	}
	return diag.FromErr(errors.Join(err, set(data, r.managed, object)))
}
