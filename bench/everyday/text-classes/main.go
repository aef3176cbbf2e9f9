package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	var text strings.Builder
	for n := range 2000 {
		text.WriteString("The quick, (brown) Fox " + strconv.Itoa(n) + " jumps; ")
	}
	words := strings.Split(text.String(), " ")
	total := 0
	for range size {
		for _, word := range words {
			for _, c := range strings.TrimFunc(word, unicode.IsPunct) {
				if unicode.IsLetter(c) {
					total++
				}
			}
		}
	}
	fmt.Println(total)
}
