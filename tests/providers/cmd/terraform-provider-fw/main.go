// The test provider on terraform-plugin-framework.
package main

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"trestle/providers/internal/fw"
	"trestle/providers/internal/wire"
)

func main() {
	wire.Serve(6, &tf6server.GRPCProviderPlugin{Name: "example.com/test/fw", GRPCProvider: fw.New})
}
