package main

// #include <stdlib.h>
import "C"

import "fmt"

func main() {
	sum := 0
	for step := range 20000000 {
		sum += int(C.labs(C.long(-step)))
	}
	fmt.Println(sum)
}
