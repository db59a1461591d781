package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"trestle/providers/internal/model"
)

// Resource is one resource type: its schema and the few ways in which it differs from the others.
type Resource struct {
	Type    string
	Members model.Members
	// Version is the schema version. Upgrade turns an object of the version before into one of this.
	Version int64
	Upgrade func(model.Object)
	// MovesFrom names the type whose state this one accepts, and whose objects it shares.
	MovesFrom string
	// Identity names the string members that identify an object.
	Identity        []string
	IdentityVersion int64
	// ID makes the id from the name, if they differ.
	ID func(name string) any
	// Private and Listable turn on private state and listing in the Framework.
	Private, Listable bool
	// Plan edits a plan that changes something, in the Framework.
	Plan func(model.Object)
	// Normalise edits an object before it is stored.
	Normalise func(model.Object)
	// ReversesSets makes every answer hold its sets in reverse order.
	ReversesSets bool
}

// DataSource is one data source type.
type DataSource struct {
	Type    string
	Members model.Members
	Read    func(settings Settings, name string) (model.Object, error)
}

// Settings is a provider's configuration.
type Settings model.Object

// AllTags lays a resource's tags over the default ones.
func (s Settings) AllTags(tags any) any {
	defaults := s["default_tags"]
	if blocks, _ := defaults.([]any); len(blocks) > 0 {
		defaults = blocks[0]
	}
	if block, ok := defaults.(model.Object); ok {
		defaults = block["tags"]
	}
	all := model.Object{}
	for _, layer := range []any{defaults, tags} {
		if layer == model.Unknown {
			return model.Unknown
		}
		entries, _ := layer.(model.Object)
		maps.Copy(all, entries)
	}
	return all
}

func (r Resource) folder() folder {
	return folder(cmp.Or(r.MovesFrom, r.Type))
}

// NameOf returns the name under which the object of a state is stored.
func NameOf(state model.Object) string {
	name, _ := state["name"].(string)
	id, _ := state["id"].(string)
	return cmp.Or(name, id)
}

// Create stores a planned object and returns it wholly known. It may return both an object and an error.
func (r Resource) Create(ctx context.Context, settings Settings, planned model.Object) (model.Object, error) {
	for attempt := 1; ; attempt++ {
		name, named := planned["name"].(string)
		if !named {
			name = fmt.Sprint("anonymous-", attempt)
		}
		object, err := r.write(ctx, settings, name, nil, planned, os.Link)
		if !errors.Is(err, fs.ErrExist) {
			return object, err
		} else if named {
			return nil, fmt.Errorf("%s %q already exists", r.Type, name)
		}
	}
}

// Update is Create for an object that exists.
func (r Resource) Update(ctx context.Context, settings Settings, planned model.Object) (model.Object, error) {
	old, err := r.Get(NameOf(planned))
	if err != nil {
		return nil, err
	}
	return r.write(ctx, settings, NameOf(planned), old, planned, os.Rename)
}

func (r Resource) write(ctx context.Context, settings Settings, name string, old, planned model.Object, publish func(from, to string) error) (model.Object, error) {
	fault := faultOf(ctx)
	object := model.Clone(planned)
	for _, attribute := range fault.Skip {
		object[attribute] = old[attribute]
	}
	revision, _ := strconv.Atoi(fmt.Sprint(old["_revision"]))
	r.complete(object, name, revision+1)
	object["_revision"], object["_version"], object["_region"] = revision+1, r.Version, settings["region"]
	if deadline, ok := ctx.Deadline(); ok {
		object["_timeout"] = math.Ceil(time.Until(deadline).Seconds())
	}
	if r.Members.Has("tags_all") {
		object["tags_all"] = settings.AllTags(object["tags"])
	}
	stored := model.Clone(object)
	if r.Normalise != nil {
		r.Normalise(stored)
	}
	if err := r.folder().save(name, stored, publish); err != nil {
		return nil, err
	}
	if err := fault.Wait(ctx); err != nil || fault.Partial == "" {
		return object, err
	}
	return object, errors.New(fault.Partial)
}

// complete gives the id and every other unknown a value.
func (r Resource) complete(object model.Object, name string, revision int) {
	object["id"] = name
	if r.ID != nil {
		object["id"] = r.ID(name)
	}
	r.Members.Walk(object, "/"+name, func(member model.Member, holder model.Object, place string) {
		if holder[member.Name] != model.Unknown {
			return
		}
		text := fmt.Sprint(member.Name, place, "@", revision)
		switch {
		case member.Nesting != model.Leaf:
			holder[member.Name] = []any{}
		case member.Type.Is(tftypes.Number):
			holder[member.Name] = revision
		case member.Is(model.Sensitive):
			holder[member.Name] = "SECRET-" + text
		default:
			holder[member.Name] = text
		}
	})
}

// Read returns the object called name in the current schema version, or nil.
func (r Resource) Read(name string) (model.Object, error) {
	object, err := r.folder().load(name)
	if object == nil {
		return nil, err
	}
	// An object of the type in MovesFrom has no version of its own to tell it by.
	if r.Upgrade != nil && (r.MovesFrom != "" || fmt.Sprint(object["_version"]) == fmt.Sprint(r.Version-1)) {
		r.Upgrade(object)
	}
	// A file that a test wrote may lack these.
	object["name"] = name
	if _, ok := object["id"]; !ok {
		r.complete(object, name, 1)
	}
	return object, nil
}

// Get is Read for an object that must exist.
func (r Resource) Get(name string) (model.Object, error) {
	object, err := r.Read(name)
	if object == nil && err == nil {
		return nil, fmt.Errorf("%s %q not found", r.Type, name)
	}
	return object, err
}

// Delete removes the object called name, if it exists.
func (r Resource) Delete(ctx context.Context, name string) error {
	if err := faultOf(ctx).Wait(ctx); err != nil {
		return err
	}
	return r.folder().remove(name)
}

// List returns the objects whose name starts with prefix.
func (r Resource) List(prefix string) ([]model.Object, error) {
	names, err := r.folder().names()
	var objects []model.Object
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			object, readErr := r.Get(name)
			objects, err = append(objects, object), errors.Join(err, readErr)
		}
	}
	return objects, err
}

// ImportName returns the name of the object that an import ID stands for.
func (r Resource) ImportName(id string) string {
	if r.ID != nil {
		names, _ := r.folder().names()
		for _, name := range names {
			if fmt.Sprint(r.ID(name)) == id {
				return name
			}
		}
	}
	return id
}
