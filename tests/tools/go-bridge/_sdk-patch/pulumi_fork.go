// scripts/tools adds this file to helper/schema in a copy of HashiCorp's SDK. It declares what the Go
// bridge uses of Pulumi's fork of that SDK, so that the bridge compiles. Only a provider that is
// linked into the bridge would call any of it; the dynamic plugin runs its providers over gRPC.

package schema

import (
	"context"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/terraform"
)

const forkOnly = "this build of the Go bridge cannot run a provider that is linked into it"

type PlanResourceChangeExtraRequest struct {
	tfprotov5.PlanResourceChangeRequest
	TransformInstanceDiff func(*terraform.InstanceDiff) *terraform.InstanceDiff
}

type PlanResourceChangeExtraResponse struct {
	tfprotov5.PlanResourceChangeResponse
	InstanceDiff *terraform.InstanceDiff
}

func (*GRPCProviderServer) PlanResourceChangeExtra(
	context.Context, *PlanResourceChangeExtraRequest,
) (*PlanResourceChangeExtraResponse, error) {
	panic(forkOnly)
}

func HCL2ValueFromConfigValue(any) cty.Value {
	panic(forkOnly)
}
