package main

import (
	"bufio"
	"fmt"
	"os"
	"time"
)

// Each line becomes a string that could be kept, as it does in Maxon.
var line string

func main() {
	var block []byte
	for row := range 10000 {
		block = fmt.Appendf(block, "2030-01-01T00:00:00Z INFO request %d took %d ms for user %d\n", row, row*7%1000, row*31)
	}
	log, _ := os.Create("lines.log")
	defer os.Remove("lines.log")
	for size := 0; size < 200000000; size += len(block) {
		if _, err := log.Write(block); err != nil {
			panic(err)
		}
	}

	start := time.Now()
	file, _ := os.Open("lines.log")
	scanner := bufio.NewScanner(file)
	scanner.Buffer(make([]byte, 64<<10), 64<<10)
	lines, bytes := 0, 0
	for scanner.Scan() {
		line = scanner.Text()
		lines++
		bytes += len(line)
	}
	fmt.Println(time.Since(start).Microseconds(), lines, bytes)
}
