package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	text, words, letters := strings.Repeat("the quick brown fox jumps over the lazy dog, ", 500), 0, 0
	for range size {
		for _, c := range text {
			if c == ' ' {
				words++
			} else if c == 'o' {
				letters++
			}
		}
	}
	fmt.Println(words, letters)
}
