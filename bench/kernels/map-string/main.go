package main

import "fmt"

func main() {
	words := make([]string, 20000)
	for number := range words {
		words[number] = fmt.Sprint("word-", number*7919)
	}
	counts := map[string]int{}
	state, repeats := 1, 0
	for range 5000000 {
		state = state * 48271 % 2147483647
		word := words[state%20000]
		seen := counts[word]
		counts[word] = seen + 1
		repeats += seen
	}
	fmt.Println(len(counts), repeats)
}
