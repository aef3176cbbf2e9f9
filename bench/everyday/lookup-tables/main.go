package main

import (
	"fmt"
	"os"
	"strconv"
)

func daysIn(month, year int) int {
	february := 28
	if year%4 == 0 {
		february = 29
	}
	return []int{31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month]
}

func isLong(weekday int) bool {
	return len([]string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}[weekday]) > 6
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	day, total := 0, 0
	for month := range size {
		day += daysIn(month%12, month/12)
		if isLong(day % 7) {
			total++
		}
	}
	fmt.Println(day, total)
}
