// Package picture turns an image file into one that every model API accepts. A
// rejected image would spoil every later request, so each is decoded in full.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"runtime"
	"sync"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers the format
)

const (
	// MaxSide is the longest side, in pixels, of an image that is sent.
	MaxSide = 2000
	// MaxBytes keeps an image within 5 MB once it is in base64.
	MaxBytes = 3_750_000
	// MaxPixels bounds the memory that decoding takes.
	MaxPixels = 100_000_000
)

// Decoding takes up to fifteen bytes a pixel, so images larger than this take turns.
const manyPixels = 2_000_000

var decodingLarge sync.Mutex

// ErrNotImage is the error for data in no format that Load knows.
var ErrNotImage = errors.New("not a PNG, JPEG, GIF or WebP image")

// Picture is an image that is fit to send.
type Picture struct {
	MediaType string
	Data      []byte
	// Size is that of Data, and Original that of the image before it was shrunk.
	Size, Original image.Point
}

// String describes the picture, and says so if it was shrunk.
func (p Picture) String() string {
	text := fmt.Sprintf("%s, %d×%d", p.MediaType, p.Size.X, p.Size.Y)
	if p.Size != p.Original {
		text += fmt.Sprintf(", shrunk from %d×%d", p.Original.X, p.Original.Y)
	}
	return text
}

// Is reports whether data starts as an image does, whatever its name says.
func Is(data []byte) bool {
	starts := func(at int, magic string) bool { return bytes.HasPrefix(data[min(at, len(data)):], []byte(magic)) }
	return starts(0, "\x89PNG\r\n\x1a\n") || starts(0, "\xff\xd8\xff") ||
		(starts(0, "GIF87a") || starts(0, "GIF89a") || starts(0, "RIFF") && starts(8, "WEBP")) && bytes.IndexByte(data, 0) >= 0
}

// Load checks data and returns it as it is, or else shrunk to the limits, turned
// upright, and as a PNG or JPEG: some APIs refuse WebP, and some a GIF that moves.
func Load(data []byte) (Picture, error) {
	data = withoutDamagedNotes(data)
	if !Is(data) {
		return Picture{}, ErrNotImage
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return Picture{}, fmt.Errorf("a damaged image: %w", err)
	}
	size := image.Pt(config.Width, config.Height)
	if size.X < 1 || size.Y < 1 || size.X > MaxPixels/size.Y {
		return Picture{}, fmt.Errorf("an image of %d×%d pixels; it must have between 1 and %d million", size.X, size.Y, MaxPixels/1_000_000)
	}
	if size.X*size.Y > manyPixels {
		decodingLarge.Lock()
		defer decodingLarge.Unlock()
		// Without this, the collector would let the next image's pixels pile up on these.
		defer runtime.GC()
	}
	return convert(data, format, size)
}

func convert(data []byte, format string, size image.Point) (Picture, error) {
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil && format == "webp" {
		return Picture{}, fmt.Errorf("an animated or damaged WebP: %w", err)
	} else if err != nil {
		return Picture{}, fmt.Errorf("a damaged image: %w", err)
	}
	turn := orientation(data)
	if max(size.X, size.Y) <= MaxSide && len(data) <= MaxBytes && turn == asStored && (format == "png" || format == "jpeg") {
		return Picture{"image/" + format, data, size, size}, nil
	}
	img = upright(shrink(img), turn)
	if turn >= firstSideways {
		size = image.Pt(size.Y, size.X)
	}
	var out limitedBuffer
	if format != "jpeg" { // screenshots stay sharp if they can
		if err := png.Encode(&out, img); err == nil {
			return Picture{"image/png", bytes.Clone(out), img.Bounds().Size(), size}, nil
		}
		img = onWhite(img)
	}
	for quality := 85; quality > 0; quality -= 20 {
		out = out[:0]
		if err := jpeg.Encode(&out, img, &jpeg.Options{Quality: quality}); err == nil {
			return Picture{"image/jpeg", bytes.Clone(out), img.Bounds().Size(), size}, nil
		}
	}
	return Picture{}, errors.New("an image that stays too large when compressed")
}

// limitedBuffer stops an encoder as soon as its output is too large to send.
type limitedBuffer []byte

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if len(*b)+len(p) > MaxBytes {
		return 0, bytes.ErrTooLarge
	}
	*b = append(*b, p...)
	return len(p), nil
}

// shrink at most halves img in each step. That lets every pixel count, in a
// fraction of the memory that a scaling kernel takes.
func shrink(img image.Image) image.Image {
	full := img.Bounds().Size()
	longest := max(full.X, full.Y)
	for side := longest; side > MaxSide; {
		side = max(side/2, MaxSide)
		next := image.NewRGBA(image.Rect(0, 0, max(full.X*side/longest, 1), max(full.Y*side/longest, 1)))
		draw.ApproxBiLinear.Scale(next, next.Bounds(), img, img.Bounds(), draw.Src, nil)
		img = next
	}
	return img
}

// onWhite flattens transparency, which JPEG would turn black.
func onWhite(img image.Image) image.Image {
	flat := image.NewRGBA(img.Bounds())
	draw.Draw(flat, flat.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Bounds(), img, img.Bounds().Min, draw.Over)
	return flat
}
