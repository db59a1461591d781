// Package fw offers the catalog through terraform-plugin-framework.
package fw

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"trestle/providers/internal/catalog"
	"trestle/providers/internal/cloud"
	"trestle/providers/internal/model"
)

// New makes the provider.
func New() tfprotov6.ProviderServer {
	return providerserver.NewProtocol6(&testProvider{})()
}

type testProvider struct{ settings cloud.Settings }

func (*testProvider) Metadata(_ context.Context, _ provider.MetadataRequest, response *provider.MetadataResponse) {
	response.TypeName = string(catalog.Framework)
}

func (*testProvider) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	settings := catalog.Framework.Settings()
	response.Schema = schema.Schema{Attributes: attributesOf[schema.Attribute](settings), Blocks: blocksOf[schema.Block](settings)}
}

func (p *testProvider) Configure(_ context.Context, request provider.ConfigureRequest, _ *provider.ConfigureResponse) {
	p.settings = objectOf(request.Config.Raw, request.Config.Schema)
}

func (p *testProvider) Resources(context.Context) (makers []func() resource.Resource) {
	for _, spec := range catalog.Framework.Resources() {
		var built resource.Resource = managed{spec, p}
		if spec.Identity != nil {
			built = identified{managed{spec, p}}
		}
		makers = append(makers, func() resource.Resource { return built })
	}
	return makers
}

func (p *testProvider) ListResources(context.Context) (makers []func() list.ListResource) {
	for _, spec := range catalog.Framework.Resources() {
		if spec.Listable {
			makers = append(makers, func() list.ListResource { return identified{managed{spec, p}} })
		}
	}
	return makers
}

func (p *testProvider) DataSources(context.Context) (makers []func() datasource.DataSource) {
	for _, spec := range catalog.Framework.DataSources() {
		makers = append(makers, func() datasource.DataSource { return dataSource{spec, p} })
	}
	return makers
}

type dataSource struct {
	spec     cloud.DataSource
	provider *testProvider
}

func (d dataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, response *datasource.MetadataResponse) {
	response.TypeName = d.spec.Type
}

func (d dataSource) Schema(_ context.Context, _ datasource.SchemaRequest, response *datasource.SchemaResponse) {
	response.Schema.Attributes = attributesOf[datasourceschema.Attribute](d.spec.Members)
}

func (d dataSource) Read(_ context.Context, request datasource.ReadRequest, response *datasource.ReadResponse) {
	config := objectOf(request.Config.Raw, request.Config.Schema)
	object, err := d.spec.Read(d.provider.settings, cloud.NameOf(config))
	if report(&response.Diagnostics, err) {
		return
	}
	object["name"] = config["name"]
	response.State.Raw = valueOf(object, response.State.Schema)
}

// typed is any of the Framework's schemas.
type typed interface{ Type() attr.Type }

func objectOf(value tftypes.Value, schema typed) model.Object {
	return model.ToObject(value, schema.Type().TerraformType(context.Background()))
}

func valueOf(object model.Object, schema typed) tftypes.Value {
	return model.FromPlain(object, schema.Type().TerraformType(context.Background()))
}

// report adds err, if there is one, and says whether there was.
func report(diagnostics *diag.Diagnostics, err error) bool {
	if err != nil {
		diagnostics.AddError(err.Error(), "")
	}
	return err != nil
}
