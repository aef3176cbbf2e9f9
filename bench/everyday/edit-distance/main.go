package main

import (
	"fmt"
	"os"
	"strconv"
)

func distance(a, b []byte) int {
	var table [][]int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		row[0] = i
		table = append(table, row)
	}
	for j := range table[0] {
		table[0][j] = j
	}
	for i := 1; i <= len(a); i++ {
		row := table[i]
		for j := 1; j <= len(b); j++ {
			cost := 1
			if a[i-1] == b[j-1] {
				cost = 0
			}
			row[j] = min(min(table[i-1][j], row[j-1])+1, table[i-1][j-1]+cost)
		}
	}
	return table[len(a)][len(b)]
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	var a, b []byte
	for n := range 600 {
		a, b = append(a, byte(n*n%7)), append(b, byte(n*5%11%7))
	}
	total := 0
	for round := range size {
		a[round%600] = 9
		total += distance(a, b)
	}
	fmt.Println(total)
}
