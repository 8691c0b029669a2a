package codes_test

import (
	"fmt"

	"github.com/claimml/claimml/codes"
)

func Example() {
	vocab := codes.Builtin()
	sepsis, err := codes.ParseSet("sepsis=icd9cm:038*,icd10cm:A40-A41")
	if err != nil {
		fmt.Println(err)
		return
	}
	value, _ := codes.Normalize(codes.ICD9CM, "38.9")
	code := codes.Code{System: codes.ICD9CM, Value: value}

	fmt.Println(code, vocab.Describe(codes.LevelCode, code))
	fmt.Println(vocab.Match(sepsis, code) == codes.Inside)
	fmt.Println(vocab.Groups(codes.LevelChapter, code))
	// Output:
	// icd9cm:0389 Unspecified septicemia
	// true
	// [icd9cm:001-139]
}
