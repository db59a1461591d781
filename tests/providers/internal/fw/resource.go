package fw

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"trestle/providers/internal/cloud"
	"trestle/providers/internal/model"
)

// managed implements any resource of the catalog on the Framework.
type managed struct {
	spec     cloud.Resource
	provider *testProvider
}

func (m managed) Metadata(_ context.Context, _ resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = m.spec.Type
}

func (m managed) Schema(_ context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	response.Schema = schema.Schema{
		Version:    m.spec.Version,
		Attributes: attributesOf[schema.Attribute](m.spec.Members),
		Blocks:     blocksOf[schema.Block](m.spec.Members),
	}
}

func (m managed) ModifyPlan(_ context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	planned := objectOf(request.Plan.Raw, request.Plan.Schema)
	switch {
	case planned == nil:
		return
	case m.spec.Members.Has("tags_all"):
		planned["tags_all"] = m.provider.settings.AllTags(planned["tags"])
		if !valueOf(planned, request.Plan.Schema).Equal(request.State.Raw) {
			planned["revision"] = model.Unknown
		}
	case m.spec.Plan != nil && !request.Plan.Raw.Equal(request.State.Raw):
		m.spec.Plan(planned)
	default:
		return
	}
	response.Plan.Raw = valueOf(planned, request.Plan.Schema)
}

func (m managed) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	planned := m.planned(request.Plan, request.Config)
	ctx, cancel := limit(ctx, planned, "create")
	defer cancel()
	object, err := m.spec.Create(ctx, m.provider.settings, planned)
	report(&response.Diagnostics, err)
	if object != nil {
		m.answer(object, &response.State, response.Identity)
		m.keepPrivate(ctx, object, response.Private)
	}
}

func (m managed) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	planned := m.planned(request.Plan, request.Config)
	ctx, cancel := limit(ctx, planned, "update")
	defer cancel()
	object, err := m.spec.Update(ctx, m.provider.settings, planned)
	report(&response.Diagnostics, err)
	if object != nil {
		m.answer(object, &response.State, response.Identity)
		m.keepPrivate(ctx, object, response.Private)
	}
}

func (m managed) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	prior := objectOf(request.State.Raw, request.State.Schema)
	object, err := m.spec.Read(cloud.NameOf(prior))
	if report(&response.Diagnostics, err) {
		return
	}
	if object == nil {
		response.State.RemoveResource(ctx)
		return
	}
	object["timeouts"] = prior["timeouts"]
	m.answer(object, &response.State, response.Identity)
}

func (m managed) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	prior := objectOf(request.State.Raw, request.State.Schema)
	ctx, cancel := limit(ctx, prior, "delete")
	defer cancel()
	report(&response.Diagnostics, m.spec.Delete(ctx, cloud.NameOf(prior)))
}

func (m managed) ImportState(_ context.Context, request resource.ImportStateRequest, response *resource.ImportStateResponse) {
	stub := model.Object{"name": m.spec.ImportName(request.ID)}
	switch {
	case request.ID == "" && request.Identity != nil:
		stub = objectOf(request.Identity.Raw, request.Identity.Schema)
	case !m.spec.Members.Has("id"):
		response.Diagnostics.AddError(m.spec.Type+" can only be imported by its identity", "")
		return
	case !m.spec.Members.Has("name"):
		stub = model.Object{"id": request.ID}
	}
	response.State.Raw = valueOf(stub, response.State.Schema)
}

func (m managed) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	if m.spec.Version == 0 || m.spec.Upgrade == nil {
		return nil
	}
	return map[int64]resource.StateUpgrader{m.spec.Version - 1: {
		StateUpgrader: func(_ context.Context, request resource.UpgradeStateRequest, response *resource.UpgradeStateResponse) {
			response.State.Raw = valueOf(m.upgrade(request.RawState), response.State.Schema)
		},
	}}
}

func (m managed) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{
		StateMover: func(_ context.Context, request resource.MoveStateRequest, response *resource.MoveStateResponse) {
			if request.SourceTypeName == m.spec.MovesFrom {
				response.TargetState.Raw = valueOf(m.upgrade(request.SourceRawState), response.TargetState.Schema)
			}
		},
	}}
}

func (m managed) upgrade(raw *tfprotov6.RawState) model.Object {
	object := parse(raw.JSON)
	m.spec.Upgrade(object)
	return object
}

func parse(data []byte) (object model.Object) {
	model.Must(0, model.ParseJSON(data, &object))
	return object
}

// planned returns the plan with the write-only values, which only the config holds.
func (m managed) planned(plan tfsdk.Plan, config tfsdk.Config) model.Object {
	configured := map[string]any{}
	m.spec.Members.Walk(objectOf(config.Raw, config.Schema), "", func(member model.Member, holder model.Object, place string) {
		if member.Is(model.WriteOnly) {
			configured[member.Name+place] = holder[member.Name]
		}
	})
	planned := objectOf(plan.Raw, plan.Schema)
	m.spec.Members.Walk(planned, "", func(member model.Member, holder model.Object, place string) {
		if member.Is(model.WriteOnly) {
			holder[member.Name] = configured[member.Name+place]
		}
	})
	return planned
}

// answer puts an object in a response. The identity is nil for a type that has none.
func (m managed) answer(object model.Object, state *tfsdk.State, identity *tfsdk.ResourceIdentity) {
	state.Raw = m.stateOf(object, state.Schema)
	if identity != nil {
		identity.Raw = valueOf(object, identity.Schema)
	}
}

func (m managed) stateOf(object model.Object, schema typed) tftypes.Value {
	m.spec.Members.Walk(object, "", func(member model.Member, holder model.Object, _ string) {
		_, isSet := member.Type.(tftypes.Set)
		items, _ := holder[member.Name].([]any)
		if member.Is(model.WriteOnly) {
			holder[member.Name] = nil
		} else if m.spec.ReversesSets && (isSet || member.Nesting == model.Set) {
			slices.Reverse(items)
		}
	})
	return valueOf(object, schema)
}

type privateState interface {
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func (m managed) keepPrivate(ctx context.Context, object model.Object, private privateState) {
	if m.spec.Private {
		private.SetKey(ctx, "secret", fmt.Appendf(nil, "%q", fmt.Sprint("SECRET-private/", object["name"], "@", object["_revision"])))
	}
}

// limit applies the timeout of an operation, if the object's type has timeouts.
func limit(ctx context.Context, object model.Object, operation string) (context.Context, context.CancelFunc) {
	timeouts, declared := object["timeouts"]
	if !declared {
		return context.WithCancel(ctx)
	}
	configured, _ := timeouts.(model.Object)
	duration, err := time.ParseDuration(fmt.Sprint(configured[operation]))
	if err != nil {
		duration = 20 * time.Minute
	}
	return context.WithTimeout(ctx, duration)
}
