package main

import (
	"fmt"
	"os"
	"strconv"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	total := 0
	for n := range size {
		table := map[int]int{}
		for key := range 5 {
			table[key*n] = key
		}
		delete(table, n)
		for key, value := range table {
			total += key + value
		}
	}
	fmt.Println(total)
}
