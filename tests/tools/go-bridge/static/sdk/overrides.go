package main

import (
	"context"
	"errors"
	"strings"

	upstream "github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge/tokens"
	shim "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumitokens "github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"trestle/tools/go-bridge/internal/sdk"
)

type overrides = map[string]*tfbridge.SchemaInfo

const thingToken = "sdk:store/thing:Thing"

func provider() tfbridge.ProviderInfo {
	info := tfbridge.ProviderInfo{
		Name:    name,
		Version: version,
		P:       shim.NewProvider(patched()),
		Config: overrides{
			"region":  {Default: &tfbridge.DefaultInfo{EnvVars: []string{"SDK_REGION"}}},
			"retries": constant(3),
		},
		Resources: map[string]*tfbridge.ResourceInfo{
			"sdk_thing":       thing(),
			"sdk_anonymous":   object(),
			"sdk_normalising": function(),
			"sdk_values":      values(),
			"sdk_vault":       {Tok: "sdk:store/vault:Vault", PreCheckCallback: refuseSecrets},
		},
		DataSources: map[string]*tfbridge.DataSourceInfo{
			"sdk_thing": {Tok: "sdk:store/getThing:getThing", Fields: overrides{"value": {Name: "policy"}}},
			"sdk_vault": {Tok: "sdk:store/getVault:getVault"},
		},
		EnableAccurateBridgePreview: true,
		EnableRawStateDelta:         true,
	}
	info.MustComputeTokens(tokens.SingleModule(name+"_", "index", tokens.MakeStandard(name)))
	info.SetAutonaming(255, "-")
	return info
}

// patched differs from the upstream binary as a provider does that Pulumi has patched.
func patched() *upstream.Provider {
	provider, spare := sdk.Provider(), sdk.Provider()
	provider.ResourcesMap["sdk_vault"] = spare.ResourcesMap["sdk_thing"]
	provider.DataSourcesMap["sdk_vault"] = spare.DataSourcesMap["sdk_thing"]
	provider.ResourcesMap["sdk_versioned"].Schema["note"] = &upstream.Schema{Type: upstream.TypeString, Optional: true}
	return provider
}

func constant(value any) *tfbridge.SchemaInfo {
	return &tfbridge.SchemaInfo{Default: &tfbridge.DefaultInfo{Value: value}}
}

func thing() *tfbridge.ResourceInfo {
	return &tfbridge.ResourceInfo{
		Tok:     thingToken,
		Aliases: []tfbridge.AliasInfo{{Type: new("sdk:old/thing:Thing")}},
		Fields: overrides{
			"grants": {Name: "grant"},
			"login":  {Name: "logins", MaxItemsOne: new(false)},
			"name":   tfbridge.AutoNameTransform("name", 63, strings.ToLower),
			"value":  {Name: "policy", Type: "string", Transform: tfbridge.TransformJSONDocument},
			"zone":   constant("Managed by Pulumi"),
		},
	}
}

func object() *tfbridge.ResourceInfo {
	file := &tfbridge.AssetTranslation{Kind: tfbridge.FileAsset}
	return &tfbridge.ResourceInfo{
		Tok:                 "sdk:store/object:Object",
		Fields:              overrides{"value": {Name: "source", Asset: file}},
		DeleteBeforeReplace: true,
	}
}

func function() *tfbridge.ResourceInfo {
	zip := &tfbridge.AssetTranslation{Kind: tfbridge.FileArchive, Format: resource.ZIPArchive, HashField: "hashed"}
	return &tfbridge.ResourceInfo{
		Tok:    "sdk:compute/function:Function",
		Fields: overrides{"caseless": {Name: "code", Asset: zip}},
	}
}

func values() *tfbridge.ResourceInfo {
	return &tfbridge.ResourceInfo{
		Tok: "sdk:index/values:Values",
		Fields: overrides{
			"pin":  {Type: "string", AltTypes: []pulumitokens.Type{thingToken}},
			"text": {Type: "integer"},
		},
		PreCheckCallback: chooseRegion,
	}
}

func chooseRegion(_ context.Context, inputs, settings resource.PropertyMap) (resource.PropertyMap, error) {
	chosen := inputs.Copy()
	chosen["chosen"] = settings["region"]
	return chosen, nil
}

// refuseSecrets stands for callbacks that rely on the engine to unwrap secrets.
func refuseSecrets(_ context.Context, inputs, _ resource.PropertyMap) (resource.PropertyMap, error) {
	if inputs.ContainsSecrets() {
		return nil, errors.New("the provider was sent a secret, though it accepts none")
	}
	return inputs, nil
}
