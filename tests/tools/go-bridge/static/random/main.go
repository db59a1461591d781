// A twin of pulumi-random 4.21.0: terraform-provider-random 3.9.0 on Pulumi's static bridge, under
// the published tokens. It lacks that release's hook for very old states of RandomString.
package main

import (
	"context"

	pf "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/pf/tfbridge"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/terraform-providers/terraform-provider-random/linked"

	"trestle/tools/go-bridge/static/schema"
)

const name = "random"

func main() {
	pf.Main(context.Background(), name, provider(), pf.ProviderMetadata{
		XGetSchema: func(context.Context, plugin.GetSchemaRequest) ([]byte, error) { return schema.Of(provider()) },
	})
}

func provider() tfbridge.ProviderInfo {
	info := tfbridge.ProviderInfo{
		Name:                        name,
		Version:                     "4.21.0",
		P:                           pf.ShimProvider(linked.Provider()),
		Resources:                   map[string]*tfbridge.ResourceInfo{"random_bytes": {ComputeID: idOfBytes}},
		MetadataInfo:                tfbridge.NewProviderMetadata([]byte("{}")),
		EnableAccurateBridgePreview: true,
		EnableRawStateDelta:         true,
	}
	info.MustComputeTokens(tokens.SingleModule(name+"_", "index", token))
	return info
}

// token gives random_pet the name RandomPet.
func token(module, typeName string) (string, error) {
	return tokens.MakeStandard(name)(module, "Random"+typeName)
}

// idOfBytes uses the bytes themselves, since upstream gives the resource no id.
func idOfBytes(_ context.Context, outputs resource.PropertyMap) (resource.ID, error) {
	encoded := outputs["base64"]
	for encoded.IsSecret() {
		encoded = encoded.SecretValue().Element
	}
	return resource.ID(encoded.StringValue()), nil
}
