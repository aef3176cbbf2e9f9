package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

type token struct {
	kind, n int
	s       string
}

func corpus() string {
	var b strings.Builder
	x := 1
	for range 20000 {
		x = x * 48271 % 2147483647
		fmt.Fprintf(&b, "Word%dab %d + ", x%3000, x%977)
	}
	return b.String()
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	total := 0
	text := corpus()
	for range size {
		var tokens []token
		var word []byte
		n := -1
		for _, c := range text {
			isDigit := c >= '0' && c <= '9'
			if (c|32 >= 'a' && c|32 <= 'z') || (isDigit && len(word) > 0) {
				word = append(word, byte(c))
			} else if isDigit {
				n = max(n, 0)*10 + int(c) - 48
			} else {
				if len(word) > 0 {
					tokens = append(tokens, token{1, 0, string(word)})
					word = word[:0]
				}
				if n >= 0 {
					tokens = append(tokens, token{0, n, ""})
					n = -1
				}
				if c != ' ' {
					tokens = append(tokens, token{2, int(c), ""})
				}
			}
		}
		total += len(tokens)
	}
	fmt.Println(total)
}
