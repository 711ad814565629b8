version: "2"
linters:
  enable: [depguard, errorlint, gocritic, misspell, nilerr, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    errcheck:
      # Their errors surface at Flush, or have nowhere to go.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      # Imports point down the layers of docs/architecture.md, never up. Each rule
      # denies a layer to everything but itself and the layers above it.
      rules:
        below-cli:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny: [{pkg: lathe/internal/cli}]
        below-doctor:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!$test"]
          deny: [{pkg: lathe/internal/doctor}]
        below-ui:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!$test"]
          deny: [{pkg: lathe/internal/ui}]
        below-app:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!$test"]
          deny: [{pkg: lathe/internal/app}]
        below-command:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!$test"]
          deny: [{pkg: lathe/internal/command}]
        below-feature:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!$test"]
          deny: [{pkg: lathe/internal/feature}]
        below-session:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!$test"]
          deny: [{pkg: lathe/internal/session}]
        below-agent:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!$test"]
          deny: [{pkg: lathe/internal/agent}]
        below-tools:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!$test"]
          deny: [{pkg: lathe/internal/tool/}]
        below-extend:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!$test"]
          deny: [{pkg: lathe/internal/extend}]
        below-window:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!**/internal/window/**", "!$test"]
          deny: [{pkg: lathe/internal/window}]
        below-guard:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!**/internal/window/**", "!**/internal/guard/**", "!$test"]
          deny: [{pkg: lathe/internal/guard}]
        below-tool:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!**/internal/window/**", "!**/internal/guard/**", "!**/internal/tool/*.go", "!$test"]
          deny: [{pkg: lathe/internal/tool$}]
        below-conversation:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!**/internal/window/**", "!**/internal/guard/**", "!**/internal/tool/*.go", "!**/internal/conversation/**", "!$test"]
          deny: [{pkg: lathe/internal/conversation}]
        below-code:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!**/internal/window/**", "!**/internal/guard/**", "!**/internal/tool/*.go", "!**/internal/conversation/**", "!**/internal/tamper/**", "!**/internal/code/**", "!$test"]
          deny: [{pkg: lathe/internal/code}]
        below-provider:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!**/internal/window/**", "!**/internal/guard/**", "!**/internal/tool/*.go", "!**/internal/conversation/**", "!**/internal/code/**", "!**/internal/llm/provider/**", "!$test"]
          deny: [{pkg: lathe/internal/llm/provider}]
        below-protocol:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!**/internal/window/**", "!**/internal/guard/**", "!**/internal/tool/*.go", "!**/internal/conversation/**", "!**/internal/code/**", "!**/internal/llm/provider/**", "!**/internal/protocol/**", "!$test"]
          deny: [{pkg: lathe/internal/protocol}]
        below-llm:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!**/internal/window/**", "!**/internal/guard/**", "!**/internal/tool/*.go", "!**/internal/conversation/**", "!**/internal/code/**", "!**/internal/llm/provider/**", "!**/internal/protocol/**", "!**/internal/llm/**", "!$test"]
          deny: [{pkg: lathe/internal/llm}]
        below-config:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/ui/**", "!**/internal/app/**", "!**/internal/command/**", "!**/internal/feature/**", "!**/internal/session/**", "!**/internal/agent/**", "!**/internal/tool/*/**", "!**/internal/extend/**", "!**/internal/window/**", "!**/internal/guard/**", "!**/internal/tool/*.go", "!**/internal/conversation/**", "!**/internal/code/**", "!**/internal/llm/provider/**", "!**/internal/protocol/**", "!**/internal/llm/**", "!**/internal/config/**", "!$test"]
          deny: [{pkg: lathe/internal/config}]
        one-spelling-of-paths:
          files: ["**/internal/**", "!**/internal/sys/filepath/**", "!**/internal/sys/disk/**", "!**/*_windows.go", "!$test"]
          deny: [{pkg: path/filepath, desc: "use lathe/internal/sys/filepath, which gives forward slashes on Windows too"}]
        code-knows-no-models:
          files: ["**/internal/code/**"]
          deny: [{pkg: lathe/internal/llm}]
        front-ends-know-only-the-protocol:
          files: ["**/internal/ui/**", "!$test"]
          deny: [{pkg: lathe/internal/app}, {pkg: lathe/internal/session}, {pkg: lathe/internal/feature}, {pkg: lathe/internal/agent}, {pkg: lathe/internal/guard}, {pkg: lathe/internal/window}]
        features-know-no-other:
          files: ["**/internal/feature/**", "**/internal/command/**", "!$test"]
          deny: [{pkg: lathe/internal/feature}, {pkg: lathe/internal/session}]
formatters:
  enable: [gofmt]
