package main

import (
	"fmt"
	"os"
	"strconv"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	os.Mkdir("small-files", 0o777)
	defer os.RemoveAll("small-files")
	bytes := 0
	for range size {
		for n := range 100 {
			check(os.WriteFile(fmt.Sprintf("small-files/%d.txt", n), fmt.Appendf(nil, "the settings of user %d\n", n), 0o666))
		}
		for n := range 200 {
			text, err := os.ReadFile(fmt.Sprintf("small-files/%d.txt", n%100))
			check(err)
			bytes += len(text)
		}
		for n := range 100 {
			check(os.Remove(fmt.Sprintf("small-files/%d.txt", n)))
		}
	}
	fmt.Println(bytes)
}
