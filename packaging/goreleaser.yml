# What a release holds. Run it through ./build, which sets the variables and fills dist/work/files.
# Nothing here may depend on the clock, the folder or the machine: a release is reproducible.
version: 2
project_name: lathe
dist: dist/work/out

# Every build is a snapshot, which needs no tag and publishes nothing. The workflow publishes what it has tested.
snapshot:
  version_template: "{{ .Env.VERSION }}"

env:
  - CGO_ENABLED=1

builds:
  - &linux
    id: linux-amd64
    skip: '{{ not (contains .Env.TARGETS "linux-amd64") }}'
    targets: [linux_amd64]
    env: [CC=zig cc -target x86_64-linux-musl]
    main: ./cmd/lathe
    binary: bin/lathe
    mod_timestamp: "{{ .Env.EPOCH }}"
    flags: [-trimpath, -buildvcs=false]
    tags: [netgo, osusergo]
    ldflags:
      # Go's own build ID would depend on where the modules are kept. macOS makes the binary's UUID from it.
      - &everywhere -s -w -buildid={{ .Env.COMMIT }}-{{ .Target }} -X lathe/internal/cli.commit={{ .Env.COMMIT }}
      # Go's -s does not reach zig's own libraries.
      - -linkmode=external -extldflags "-s -static"
  - <<: *linux
    id: linux-arm64
    skip: '{{ not (contains .Env.TARGETS "linux-arm64") }}'
    targets: [linux_arm64]
    env: [CC=zig cc -target aarch64-linux-musl]
  - &darwin
    <<: *linux
    id: darwin-amd64
    skip: '{{ not (contains .Env.TARGETS "darwin-amd64") }}'
    targets: [darwin_amd64]
    env: [CC=zig cc -target x86_64-macos.12.0]
    tags: []
    ldflags: [*everywhere, -extldflags "-s -L./dist/work/stubs -F./dist/work/stubs"]
  - <<: *darwin
    id: darwin-arm64
    skip: '{{ not (contains .Env.TARGETS "darwin-arm64") }}'
    targets: [darwin_arm64]
    env: [CC=zig cc -target aarch64-macos.12.0]
  - <<: *linux
    id: windows-amd64
    skip: '{{ not (contains .Env.TARGETS "windows-amd64") }}'
    targets: [windows_amd64]
    env: [CC=zig cc -target x86_64-windows-gnu]
    tags: []
    ldflags: [*everywhere, -extldflags -s]

archives:
  - name_template: "lathe-{{ .Version }}-{{ .Os }}-{{ .Arch }}"
    wrap_in_directory: true
    format_overrides:
      - {goos: windows, formats: [zip]}
    builds_info: {owner: root, group: root}
    files:
      - src: dist/work/files/share
        dst: share
        info: {owner: root, group: root}

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The lathe authors
    description: |-
      coding agent for the terminal
      Reads a project, edits it and runs its tests, with any model.
    license: MIT
    section: devel
    priority: optional
    recommends: [git, bubblewrap]
    mtime: "{{ .Env.DATE }}"
    bindir: /usr
    contents:
      # A tree would claim the system's folders too, which rpm refuses.
      - {src: dist/work/files/share/doc/lathe, dst: /usr/share/doc/lathe, type: tree}
      - {src: dist/work/files/share/lathe, dst: /usr/share/lathe, type: tree}
      - {src: dist/work/files/share/man/man1/lathe.1.gz, dst: /usr/share/man/man1/}
      - {src: dist/work/files/share/bash-completion/completions/lathe, dst: /usr/share/bash-completion/completions/}
      - {src: dist/work/files/share/fish/vendor_completions.d/lathe.fish, dst: /usr/share/fish/vendor_completions.d/}
      - {src: dist/work/files/share/zsh/vendor-completions/_lathe, dst: /usr/share/zsh/vendor-completions/, packager: deb}
      - {src: dist/work/files/share/zsh/vendor-completions/_lathe, dst: /usr/share/zsh/site-functions/, packager: rpm}
    scripts:
      postinstall: packaging/linux/postinstall
      preremove: packaging/linux/preremove
    deb:
      triggers:
        # Runs postinstall again when AppArmor is installed or upgraded.
        interest_noawait: [/etc/apparmor.d/abi]
    rpm:
      buildhost: localhost

brews:
  - description: &description Coding agent for the terminal
    homepage: "{{ .Env.ADDRESS }}"
    license: MIT
    url_template: &url "{{ .Env.ADDRESS }}/{{ .ArtifactName }}"
    repository: {name: none} # goreleaser writes no formula without one
    install: |
      bin.install "bin/lathe"
      man1.install "share/man/man1/lathe.1.gz"
      doc.install Dir["share/doc/lathe/*"]
      bash_completion.install "share/bash-completion/completions/lathe"
      zsh_completion.install "share/zsh/vendor-completions/_lathe"
      fish_completion.install "share/fish/vendor_completions.d/lathe.fish"
    test: assert_match version.to_s, shell_output("#{bin}/lathe --version")

scoops:
  - description: *description
    homepage: "{{ .Env.ADDRESS }}"
    license: MIT
    url_template: *url

checksum:
  disable: true # ./build lists the formula, the manifest and the installers too
