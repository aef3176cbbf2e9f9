package main

import (
	"fmt"
	"os"
	"strconv"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	state, exact, bytes := 1, 0, 0
	for range size {
		state = state * 48271 % 2147483647
		x := float64(state)/65521.0 + 0.001
		text := strconv.FormatFloat(x, 'f', -1, 64)
		if back, _ := strconv.ParseFloat(text, 64); back == x {
			exact++
		}
		bytes += len(text) + len(strconv.FormatFloat(x, 'f', 2, 64))
	}
	fmt.Println(exact, bytes)
}
