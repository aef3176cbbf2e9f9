package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	var data []byte
	for n := range 10000 {
		data = append(data, byte(n*31%251))
	}
	bytes := 0
	for range size {
		decoded, err := base64.StdEncoding.DecodeString(base64.StdEncoding.EncodeToString(data))
		if err != nil {
			break
		}
		bytes += len(decoded)
	}
	fmt.Println(bytes)
}
