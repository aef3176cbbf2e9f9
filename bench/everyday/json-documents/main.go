package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	text := []byte("[")
	for n := range 1000 {
		if n > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, `{"active":%t,"id":%d,"name":"user number %d","score":%d.25,"tags":["a","bc"]}`, n%2 == 0, n*7919, n, n)
	}
	text = append(text, ']')
	sum, bytes := 0, 0
	for range size {
		var doc []map[string]any
		if err := json.Unmarshal(text, &doc); err != nil {
			panic(err)
		}
		for _, member := range doc {
			sum += int(member["id"].(float64))
		}
		written, _ := json.Marshal(doc)
		bytes += len(written)
	}
	fmt.Println(sum, bytes)
}
