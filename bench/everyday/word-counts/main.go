package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

type entry struct {
	word  string
	count int
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	text, state, checksum := "", 1, 0
	var pieces []string
	for range 5000 {
		state = state * 48271 % 2147483647
		stem := "word"
		if state%3 == 0 {
			stem = "Word"
		}
		pieces = append(pieces, stem+strconv.Itoa(state%40*(state%37))+" ")
	}
	text = strings.Join(pieces, "")
	for range size {
		counts, long := map[string]int{}, map[string]struct{}{}
		for _, word := range strings.Split(strings.ToLower(text), " ") {
			counts[word]++
			if len(word) > 7 {
				long[word] = struct{}{}
			}
		}
		var ranking []entry
		for word, count := range counts {
			ranking = append(ranking, entry{word, count})
		}
		slices.SortFunc(ranking, func(a, b entry) int {
			if a.count == b.count {
				return strings.Compare(a.word, b.word)
			}
			return cmp.Compare(b.count, a.count)
		})
		checksum += ranking[5].count + len(ranking[5].word) + len(long)
	}
	fmt.Println(checksum)
}
