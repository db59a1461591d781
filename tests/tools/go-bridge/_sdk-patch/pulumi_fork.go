// `prepare` adds this file to helper/schema in a copy of HashiCorp's SDK. It supplies what the Go
// bridge uses of Pulumi's fork of that SDK, for providers that are linked into the bridge.

package schema

import (
	"context"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/internal/configs/hcl2shim"
	"github.com/hashicorp/terraform-plugin-sdk/v2/terraform"
)

type PlanResourceChangeExtraRequest struct {
	tfprotov5.PlanResourceChangeRequest
	TransformInstanceDiff func(*terraform.InstanceDiff) *terraform.InstanceDiff
}

type PlanResourceChangeExtraResponse struct {
	tfprotov5.PlanResourceChangeResponse
	InstanceDiff *terraform.InstanceDiff
}

// planInProgress travels in the context, from PlanResourceChangeExtra to shareDiff.
type planInProgress struct {
	transform func(*terraform.InstanceDiff) *terraform.InstanceDiff
	diff      *terraform.InstanceDiff
}

type planKey struct{}

// PlanResourceChangeExtra plans, and lets the caller edit and keep the diff behind the plan.
func (s *GRPCProviderServer) PlanResourceChangeExtra(
	ctx context.Context, request *PlanResourceChangeExtraRequest,
) (*PlanResourceChangeExtraResponse, error) {
	plan := &planInProgress{transform: request.TransformInstanceDiff, diff: terraform.NewInstanceDiff()}
	reply, err := s.PlanResourceChange(context.WithValue(ctx, planKey{}, plan), &request.PlanResourceChangeRequest)
	return &PlanResourceChangeExtraResponse{*reply, plan.diff}, err
}

// shareDiff is called by the line that `prepare` adds to PlanResourceChange.
func shareDiff(ctx context.Context, diff *terraform.InstanceDiff) *terraform.InstanceDiff {
	plan, isWanted := ctx.Value(planKey{}).(*planInProgress)
	if !isWanted || diff == nil {
		return diff
	}
	plan.diff = diff
	if plan.transform != nil {
		plan.diff = plan.transform(diff)
	}
	return plan.diff
}

func HCL2ValueFromConfigValue(value any) cty.Value {
	return hcl2shim.HCL2ValueFromConfigValue(value)
}
