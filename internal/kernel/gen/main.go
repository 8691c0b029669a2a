// Command gen writes the assembly of package kernel. It is a module of its own, so that avo is no
// dependency of claimml. Each family's go:generate line runs main.go with that family's files:
//
//	go run -C gen main.go NAME.go -out ../NAME_asm_amd64.s -stubs ../NAME_asm_amd64.go -pkg kernel
package main

import "github.com/mmcloughlin/avo/build"

// families holds the generators of the files that were named; each adds its own in init.
var families []func()

func main() {
	for _, generate := range families {
		generate()
	}
	build.Generate()
}
