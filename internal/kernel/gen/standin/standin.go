// Package standin declares the names of package kernel that signatures use. Its types are passed
// only by pointer or in slices, so stand-ins serve, and a broken kernel can still be generated anew.
package standin

// Stand-ins for the types of the same name.
type (
	Block    struct{}
	Descent  struct{}
	Node     struct{}
	Parent   struct{}
	Point    struct{}
	Points   struct{}
	Sampling struct{}
	Strip    struct{}
	Sum      struct{}
)

// Batch is the constant of the same name.
const Batch = 16
