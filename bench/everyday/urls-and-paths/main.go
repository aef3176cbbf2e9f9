package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	bytes := 0
	for n := range size {
		parsed, err := url.Parse(fmt.Sprintf("https://host%d.example:8443/docs/../files/%d/report.txt?page=%d#top", n%10, n, n))
		if err != nil {
			continue
		}
		file := filepath.Join("/srv/www", "site"+parsed.Path)
		bytes += len(parsed.Hostname()) + len(file) + len(filepath.Ext(file))
	}
	fmt.Println(bytes)
}
