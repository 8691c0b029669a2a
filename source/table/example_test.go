package table_test

import (
	"context"
	"fmt"
	"log"

	"github.com/claimml/claimml/source/table"
)

func ExampleTable_Scan() {
	member := table.FromBytes("claims.csv", []byte("Claims extract\n\nMember ID;DX\n007;0389\n008;V301\n"))
	claims, err := table.Open(member, table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	summary, err := claims.Scan(context.Background(), table.Scan{
		Columns: []int{claims.Find("member_id"), claims.Find("dx")},
		Merge: func(_ int, b *table.Block) error {
			for row := range b.Rows {
				fmt.Printf("line %d: %s has %s\n", b.Line(row), b.Columns[0].At(row), b.Columns[1].At(row))
			}
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows, "rows and", summary.Titles.Count, "title")
	// Output:
	// line 4: 007 has 0389
	// line 5: 008 has V301
	// 2 rows and 1 title
}
