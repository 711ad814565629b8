package file

import "lathe/internal/sys/textfile"

// The model sees a file with its secrets masked. A change that speaks of a mask is
// made to that view, and the secrets are then put back where their masks stand.

func (f *Files) holdsMask(text string) bool {
	return f.ws.Secrets != nil && f.ws.Secrets.MaskIn(text) != ""
}

func (f *Files) rewriteAroundMasks(t target, rewrite rewriter) (next *textfile.Document, did string, err error) {
	original := t.doc
	next, did, err = rewrite(t)
	if err == nil && !f.holdsMask(next.Text()) {
		return next, did, nil
	}
	t.doc = f.maskedView(original)
	if t.doc != original {
		next, did, err = rewrite(t)
	}
	if err != nil {
		return nil, "", err
	}
	next, err = f.unmask(original, next)
	return next, did, err
}

// maskedView works on the bytes, so that all around a secret stays as it is whatever the encoding.
func (f *Files) maskedView(doc *textfile.Document) *textfile.Document {
	if f.ws.Secrets == nil {
		return doc
	}
	if doc.Encoding().IsUTF16() {
		if view, err := doc.Rewrite(f.ws.Secrets.Mask(doc.Text())); err == nil && view.Text() != doc.Text() {
			return view
		}
		return doc
	}
	raw := string(doc.Bytes())
	masked := f.ws.Secrets.Mask(raw)
	if view, err := doc.Encoding().Decode([]byte(masked)); err == nil && masked != raw {
		return view
	}
	return doc
}

func (f *Files) unmask(original, edited *textfile.Document) (*textfile.Document, error) {
	if !f.holdsMask(edited.Text()) {
		return edited, nil
	}
	if edited.Encoding().IsUTF16() {
		text, err := f.ws.Secrets.Restore(original.Text(), edited.Text())
		if err != nil {
			return nil, err
		}
		return edited.Rewrite(text)
	}
	raw, err := f.ws.Secrets.Restore(string(original.Bytes()), string(edited.Bytes()))
	if err != nil {
		return nil, err
	}
	return edited.Encoding().Decode([]byte(raw))
}
