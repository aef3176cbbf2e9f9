package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	text, words, letters := strings.Repeat("съешь ещё этих мягких булок, 敏捷的棕色狐狸跳过了懒狗。", 500), 0, 0
	for range size {
		for _, c := range text {
			if c == ' ' {
				words++
			} else if c == 'е' {
				letters++
			}
		}
	}
	fmt.Println(words, letters)
}
