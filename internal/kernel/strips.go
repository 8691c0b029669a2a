package kernel

//go:generate go run -C gen main.go vector.go strips.go -out ../strips_asm_amd64.s -stubs ../strips_asm_amd64.go -pkg kernel

// A Strip holds a number for each row of a [Block].
type Strip [BlockRows]float32

// ScaleStrips sets each strip of to to that of from, times the strip's factor for each row: the
// third if the row is in inner, else the second if it is in outer, else the first.
func ScaleStrips(to, from []Strip, outer, inner *Block, factors [][3]float32) {
	scaleStrips(to[:len(factors)], from[:len(factors)], outer, inner, factors)
}

func scaleStripsPortable(to, from []Strip, outer, inner *Block, factors [][3]float32) {
	for row := range BlockRows {
		choice := choose(outer, inner, row)
		for i := range factors {
			to[i][row] = from[i][row] * factors[i][choice]
		}
	}
}

// FoldStrips adds each strip of from to that of to and, times its factor as in [ScaleStrips], to total.
func FoldStrips(total *Strip, to, from []Strip, outer, inner *Block, factors [][3]float32) {
	foldStrips(total, to[:len(factors)], from[:len(factors)], outer, inner, factors)
}

func foldStripsPortable(total *Strip, to, from []Strip, outer, inner *Block, factors [][3]float32) {
	for row := range BlockRows {
		choice := choose(outer, inner, row)
		for i := range factors {
			total[row] += from[i][row] * factors[i][choice]
			to[i][row] += from[i][row]
		}
	}
}

func choose(outer, inner *Block, row int) uint64 {
	return max(outer[row/64]>>(row%64)&1, inner[row/64]>>(row%64)&1*2)
}
