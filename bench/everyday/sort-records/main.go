package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

type person struct {
	name string
	age  int
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	state, checksum := 1, 0
	var people []person
	for range size {
		state = state * 48271 % 2147483647
		people = append(people, person{"name" + strconv.Itoa(state%5000), state % 97})
	}
	slices.SortFunc(people, func(a, b person) int {
		if a.name == b.name {
			return cmp.Compare(a.age, b.age)
		}
		return strings.Compare(a.name, b.name)
	})
	for _, p := range people {
		checksum = (checksum*31 + p.age) & 0xFFFFFFFF
	}
	fmt.Println(checksum)
}
