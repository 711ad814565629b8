package confine

import "runtime"

// On macOS, many tools keep in ~/Library what they keep in hidden folders elsewhere.
const (
	libraryToolchains = ` Library/pnpm Library/Python Library/Java/JavaVirtualMachines Library/Android/sdk
		Library/Caches/ms-playwright Library/Caches/Cypress Library/Caches/pypoetry/virtualenvs`
	libraryCaches = ` Library/pnpm/store Library/Caches/go-build Library/Caches/golangci-lint Library/Caches/staticcheck Library/Caches/goimports
		Library/Caches/gopls Library/Caches/pip Library/Caches/Yarn Library/Caches/pnpm Library/Caches/node-gyp Library/Caches/typescript
		Library/Caches/deno Library/Caches/ccache Library/Caches/Mozilla.sccache Library/Caches/Coursier Library/Caches/composer`
)

// onMac gives its text on macOS, and elsewhere nothing.
func onMac(list string) string {
	if runtime.GOOS == "darwin" {
		return list
	}
	return ""
}
