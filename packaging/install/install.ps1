# Installs lathe for this user, on Windows, or upgrades it. For PowerShell 5.1 and later.
#
#   & ([scriptblock]::Create((irm ADDRESS/install.ps1))) ADDRESS [DIRECTORY]
#   $env:LATHE_RELEASE = 'ADDRESS'; irm $env:LATHE_RELEASE/install.ps1 | iex
#
# ADDRESS is the URL under which a release's files are. DIRECTORY is %LOCALAPPDATA%\Programs\lathe
# unless given. Keep this file to ASCII: PowerShell 5.1 does not read it as UTF-8.

# Under iex this runs in the user's own session. So it keeps to a block, and throws instead of exiting.
& {
    param(
        [string] $Address = $env:LATHE_RELEASE,
        [string] $Directory = (Join-Path $env:LOCALAPPDATA 'Programs\lathe')
    )
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue' # the bar slows 5.1's downloads many times over

    function Get-Asset([string] $Name) {
        try {
            $response = Invoke-WebRequest -UseBasicParsing -Uri "$Address/$Name"
        } catch {
            throw "could not download $Address/${Name}: $($_.Exception.Message)"
        }
        $response.RawContentStream.Position = 0
        $response.RawContentStream
    }

    # Get-Program returns the program's entry in the archive, which it holds in memory.
    function Get-Program {
        $checksums = [IO.StreamReader]::new((Get-Asset 'checksums.txt')).ReadToEnd()
        if ($checksums -notmatch '(?m)^(?<hash>[0-9a-f]{64})  (?<name>lathe-[0-9a-z.+-]+-windows-amd64)\.zip$') {
            throw "$Address/checksums.txt lists no archive for windows-amd64"
        }
        [string] $hash = $Matches.hash
        [string] $name = $Matches.name
        $archive = Get-Asset "$name.zip"
        if ((Get-FileHash -Algorithm SHA256 -InputStream $archive).Hash -ne $hash) {
            throw "$name.zip does not match its checksum"
        }
        Add-Type -AssemblyName System.IO.Compression, System.IO.Compression.FileSystem
        [IO.Compression.ZipArchive]::new($archive).GetEntry("$name/bin/lathe.exe")
    }

    function Get-Version([string] $Path) {
        try {
            [string] $version = & $Path --version
        } catch {
            throw "the new lathe does not run on this machine: $($_.Exception.Message)"
        }
        if ($LASTEXITCODE -ne 0) {
            throw 'the new lathe does not run on this machine'
        }
        $version
    }

    # Windows does not let a running program be overwritten, but it may be moved aside.
    function Move-Program([string] $Draft, [string] $Path) {
        [string] $aside = "$Draft.old"
        if ([IO.File]::Exists($Path)) {
            [IO.File]::Move($Path, $aside)
        }
        try {
            [IO.File]::Move($Draft, $Path)
        } finally {
            if ([IO.File]::Exists($aside) -and -not [IO.File]::Exists($Path)) {
                [IO.File]::Move($aside, $Path)
            }
        }
        # One that is still running stays until the next upgrade.
        foreach ($old in [IO.Directory]::GetFiles($Directory, 'lathe-*.exe.old')) {
            Remove-Item -LiteralPath $old -ErrorAction Ignore
        }
    }

    function Write-Advice([string] $Path) {
        [string] $found = Get-Command lathe -CommandType Application -ErrorAction Ignore | Select-Object -First 1 -ExpandProperty Path
        if ($found -eq $Path) {
            return
        }
        if ($found) {
            "Another lathe comes first on your PATH: $found"
        }
        [string] $quoted = [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($Directory)
        'To put it on your PATH, run this and open a new terminal:'
        "  [Environment]::SetEnvironmentVariable('Path', '$quoted;' + [Environment]::GetEnvironmentVariable('Path', 'User'), 'User')"
    }

    if (-not $Address) {
        throw "give the release's address: install.ps1 ADDRESS [DIRECTORY]"
    }
    # A 32-bit PowerShell finds the machine's own in the second. Windows 11 on Arm runs amd64 programs.
    if ("$env:PROCESSOR_ARCHITECTURE $env:PROCESSOR_ARCHITEW6432" -notmatch 'AMD64|ARM64') {
        throw "there is no release for $env:PROCESSOR_ARCHITECTURE"
    }
    $Address = $Address.TrimEnd('/')
    $Directory = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Directory).TrimEnd('\')
    [string] $path = "$Directory\lathe.exe"
    [string] $draft = "$Directory\lathe-$([Guid]::NewGuid()).exe"
    [string[]] $made = @(for ($up = $Directory; $up -and -not (Test-Path -LiteralPath $up); $up = [IO.Path]::GetDirectoryName($up)) { $up })

    $program = Get-Program
    [void] [IO.Directory]::CreateDirectory($Directory)
    try {
        [IO.Compression.ZipFileExtensions]::ExtractToFile($program, $draft)
        [string] $version = Get-Version $draft
        Move-Program $draft $path
    } finally {
        [IO.File]::Delete($draft)
        if (-not [IO.File]::Exists($path)) {
            $made | ForEach-Object { [IO.Directory]::Delete($_) }
        }
    }
    "Installed $version as $path"
    Write-Advice $path
} @args
