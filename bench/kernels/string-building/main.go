package main

import (
	"fmt"
	"strconv"
)

func main() {
	total := 0
	for round := range int64(500) {
		var report []byte
		for line := range int64(10000) {
			report = strconv.AppendInt(append(report, "item "...), line, 10)
			report = strconv.AppendInt(append(report, " of round "...), round, 10)
			report = strconv.AppendInt(append(report, ": "...), line*round, 10)
			report = append(report, '\n')
		}
		total += len(report)
	}
	fmt.Println(total)
}
