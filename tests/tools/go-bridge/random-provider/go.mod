module github.com/terraform-providers/terraform-provider-random/linked

go 1.26.0
