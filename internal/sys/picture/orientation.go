package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/draw"
)

// EXIF numbers the ways to turn and mirror an image from 1 to 8.
const (
	asStored      = 1
	firstSideways = 5
)

// orientation reads how a JPEG is to be shown. Cameras store the sensor's pixels
// and this note, which no model reads.
func orientation(data []byte) int {
	const app1, startOfScan = 0xe1, 0xda
	rest, isJPEG := bytes.CutPrefix(data, []byte("\xff\xd8"))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan {
		end := min(max(2+int(binary.BigEndian.Uint16(rest[2:])), 4), len(rest))
		if tiff, ok := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); ok && rest[1] == app1 && len(tiff) >= 8 {
			return orientationTag(tiff)
		}
		rest = rest[end:]
	}
	return asStored
}

func orientationTag(tiff []byte) int {
	const tag, entryBytes = 0x0112, 12
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	at := int64(order.Uint32(tiff[4:]))
	if at+2 > int64(len(tiff)) {
		return asStored
	}
	for n, entries := order.Uint16(tiff[at:]), tiff[at+2:]; n > 0 && len(entries) >= entryBytes; n, entries = n-1, entries[entryBytes:] {
		if value := int(order.Uint16(entries[8:])); order.Uint16(entries) == tag && 1 <= value && value <= 8 {
			return value
		}
	}
	return asStored
}

// upright applies an orientation: up to two mirrorings, and then perhaps a transposition.
func upright(img image.Image, orientation int) image.Image {
	if orientation == asStored {
		return img
	}
	mirror := [...]struct{ x, y bool }{2: {x: true}, 3: {true, true}, 4: {y: true}, 6: {y: true}, 7: {true, true}, 8: {x: true}}[orientation]
	size := img.Bounds().Size()
	place := func(x, y int) (int, int) {
		if orientation >= firstSideways {
			return y, x
		}
		return x, y
	}
	source := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(source, source.Bounds(), img, img.Bounds().Min, draw.Src)
	turned := image.NewRGBA(image.Rectangle{Max: image.Pt(place(size.X, size.Y))})
	for y := range size.Y {
		for x := range size.X {
			from := image.Pt(x, y)
			if mirror.x {
				from.X = size.X - 1 - x
			}
			if mirror.y {
				from.Y = size.Y - 1 - y
			}
			toX, toY := place(x, y)
			turned.SetRGBA(toX, toY, source.RGBAAt(from.X, from.Y))
		}
	}
	return turned
}
