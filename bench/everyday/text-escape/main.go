package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func escaped(text string) string {
	var out strings.Builder
	for _, c := range text {
		switch c {
		case '<':
			out.WriteString("&lt;")
		case '>':
			out.WriteString("&gt;")
		case '&':
			out.WriteString("&amp;")
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

func shifted(text string) string {
	var out strings.Builder
	for _, c := range text {
		if c >= 'a' && c < 'n' {
			c += 13
		} else if c >= 'n' && c <= 'z' {
			c -= 13
		}
		out.WriteRune(c)
	}
	return out.String()
}

func runs(text string) (count int) {
	previous := ' '
	for _, c := range text {
		if c != previous {
			count++
			previous = c
		}
	}
	return count
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	text, total := "", 0
	for n := range 30 {
		text += "<li>Fish & chips, " + strconv.Itoa(n*n) + " portions, well seasoned</li> "
	}
	for range size {
		total += runs(shifted(escaped(text)))
	}
	fmt.Println(total)
}
