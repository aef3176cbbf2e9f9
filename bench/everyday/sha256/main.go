package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	var block []byte
	for n := range 65536 {
		block = append(block, byte(n%251))
	}
	for range size {
		digest := sha256.Sum256(block)
		block = append(block[:65536], digest[:]...)
	}
	digest := sha256.Sum256(block)
	fmt.Println(base64.StdEncoding.EncodeToString(digest[:]))
}
