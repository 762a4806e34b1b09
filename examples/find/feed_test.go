package main

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func rss(items ...string) string {
	return `<rss version="2.0"><channel><title>kiwi news</title><item>` + strings.Join(items, "</item><item>") + `</item></channel></rss>`
}

func atom(entry string) string {
	return `<feed xmlns="http://www.w3.org/2005/Atom"><title>kiwi news</title><entry>` + entry + `</entry></feed>`
}

func TestItemsOnATopic(t *testing.T) {
	for _, c := range []struct {
		name, topic, feed string
		want              []string
	}{
		{"title, in order", "kiwi", rss("<title>A KIWI</title>", "<title>pear</title>", "<title>Kiwis</title>"), []string{"A KIWI", "Kiwis"}},
		{"description", "KIWI", rss("<title>t</title><description><![CDATA[<b>kiwi</b>]]></description>"), []string{"t"}},
		{"content:encoded", "kiwi", rss(`<title>t</title><c:encoded xmlns:c="c">kiwi</c:encoded>`), []string{"t"}},
		{"once for two fields", "kiwi", atom("<title>kiwi</title><summary>kiwi</summary>"), []string{"kiwi"}},
		{"summary", "kiwi", atom("<title>t</title><summary>kiwi</summary>"), []string{"t"}},
		{"XHTML content", "ripe kiwi", atom(`<title>t</title><content type="xhtml"><div>ripe <b>kiwi</b></div></content>`), []string{"t"}},
		{"media description", "kiwi", atom(`<title>t</title><m:group xmlns:m="m"><m:description>kiwi</m:description></m:group>`), []string{"t"}},
		{"RSS 1.0", "kiwi", `<r:RDF xmlns:r="r" xmlns="http://purl.org/rss/1.0/"><channel/><item><title>kiwi</title></item></r:RDF>`, []string{"kiwi"}},
		{"other fields do not count", "kiwi", atom("<title>t</title><id>kiwi</id><source><title>kiwi</title></source>"), nil},
		{"not across fields", "kiwi", rss("<title>ki</title><description>wi</description>"), nil},
		{"the item's own title", "kiwi", rss(`<m:title xmlns:m="m">kiwi</m:title><title>own</title>`), []string{"own"}},
		{"a title on one line", "kiwi", rss("<title>\r\n a\tkiwi\r\n tree </title>"), []string{"a kiwi tree"}},
		{"an empty topic", "", rss("", "<title>t</title>"), []string{"", "t"}},
		{"HTML entities", "café", rss("<title>Caf&eacute;</title>"), []string{"Café"}},
		{"case beyond ASCII", "STRASSE ΟΔΟΣ", rss("<title>straße οδος</title>"), []string{"straße οδος"}},
		{"a combining accent", "cafe\u0301", rss("<title>Café</title>"), []string{"Café"}},
		{"Latin-1", "MÜSLI", `<?xml version="1.0" encoding="ISO-8859-1"?>` + rss("<title>m\xfcsli</title>"), []string{"müsli"}},
		{"a BOM and blank lines", "kiwi", "\ufeff\r\n\r\n" + `<?xml version="1.0"?>` + rss("<title>kiwi</title>"), []string{"kiwi"}},
	} {
		if got, err := titlesOn(c.topic, []byte(c.feed)); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestUTF16IsReadWhateverItDeclares(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, declared := range []string{"", `encoding="UTF-16"`, `encoding="UTF-8"`, `encoding="ISO-8859-1"`} {
			text := `<?xml version="1.0" ` + declared + `?>` + rss("<title>müsli 🥝</title>")
			feed, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := titlesOn("MÜSLI", feed); err != nil || !slices.Equal(got, []string{"müsli 🥝"}) {
				t.Errorf("% x, %s: got %q, %v", feed[:2], declared, got, err)
			}
		}
	}
}

func TestABrokenFeedSaysWhy(t *testing.T) {
	for feed, want := range map[string]string{
		"":                             "no XML element",
		"<html><body/></html>":         "<html>",
		"<rss><channel><item></item>":  "unexpected EOF",
		"<rss><channel><item></rss>":   "closed by",
		"<rss><item><title>cut":        "unexpected EOF",
		`<?xml encoding="runes"?><a/>`: "runes",
	} {
		if titles, err := titlesOn("", []byte(feed)); titles != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want an error with %q", feed, titles, err, want)
		}
	}
}
