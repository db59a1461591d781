// The test provider on bare terraform-plugin-go.
package main

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"trestle/providers/internal/raw"
	"trestle/providers/internal/wire"
)

func main() {
	wire.Serve(6, &tf6server.GRPCProviderPlugin{Name: "example.com/test/raw", GRPCProvider: raw.New})
}
