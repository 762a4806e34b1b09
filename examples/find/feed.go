package main

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// titlesOn returns the titles of the feed's items that mention topic.
func titlesOn(topic string, feed []byte) (titles []string, err error) {
	d := newDecoder(feed)
	d.Entity = xml.HTMLEntity // feeds use &nbsp; and its kin without declaring them
	topic = fold(topic)
	inFeed := false
	for {
		token, err := d.Token()
		switch {
		case err == io.EOF && inFeed:
			return titles, nil
		case err == io.EOF:
			return nil, errors.New("not an RSS or Atom feed: it has no XML element")
		case err != nil:
			return nil, err
		}
		start, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		name := start.Name.Local
		if !inFeed && !slices.Contains([]string{"rss", "RDF", "feed", "entry"}, name) {
			return nil, fmt.Errorf("not an RSS or Atom feed: it begins with <%s>", name)
		}
		inFeed = true
		if name == "item" || name == "entry" {
			var it item
			if err := d.DecodeElement(&it, &start); err != nil {
				return nil, err
			}
			if it.mentions(topic) {
				titles = append(titles, it.title())
			}
		}
	}
}

// newDecoder reads feed in the encoding of its byte order mark, or else in the one that it declares.
func newDecoder(feed []byte) *xml.Decoder {
	r, declared := io.Reader(bytes.NewReader(feed)), charset.NewReaderLabel
	if encoding, _, marked := charset.DetermineEncoding(feed, ""); marked {
		r = encoding.NewDecoder().Reader(r)
		declared = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	}
	d := xml.NewDecoder(r)
	d.CharsetReader = declared
	return d
}

// fold erases differences of letter case, and of how an accent is encoded.
func fold(s string) string { return norm.NFC.String(cases.Fold().String(s)) }

// An item is an RSS item or an Atom entry. Its fields match in any namespace, so
// each may occur more than once: as title and as media:title, say.
type item struct {
	XMLName      xml.Name
	Titles       []text `xml:"title"`
	Descriptions []text `xml:"description"`
	Media        []text `xml:"group>description"`
	Summaries    []text `xml:"summary"`
	Contents     []text `xml:"content"`
	Encoded      []text `xml:"encoded"` // RSS's content:encoded
}

func (it item) mentions(foldedTopic string) bool {
	fields := slices.Concat(it.Titles, it.Descriptions, it.Media, it.Summaries, it.Contents, it.Encoded)
	return foldedTopic == "" || slices.ContainsFunc(fields, func(t text) bool {
		return strings.Contains(fold(t.value), foldedTopic)
	})
}

// title returns the item's title on one line, preferring its own to an extension's.
func (it item) title() string {
	if len(it.Titles) == 0 {
		return ""
	}
	own := slices.IndexFunc(it.Titles, func(t text) bool { return t.space == it.XMLName.Space })
	return strings.Join(strings.Fields(it.Titles[max(own, 0)].value), " ")
}

// A text is all the characters of an element, even those inside XHTML tags.
type text struct{ space, value string }

func (t *text) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var value []byte
	for depth := 1; depth > 0; {
		token, err := d.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		case xml.CharData:
			value = append(value, token...)
		}
	}
	*t = text{start.Name.Space, string(value)}
	return nil
}
