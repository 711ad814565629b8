function __lathe_open([string]$path, [IO.FileAccess]$access) { [IO.File]::Open($path, 'Open', $access, 'ReadWrite, Delete') }

# Lists the variables as bash's "export -p" does.
function __lathe_exported {
	foreach ($entry in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
		if ($entry.Key -match '^\w+$') { 'export ' + $entry.Key.ToUpperInvariant() + "='" + $entry.Value.Replace("'", "'\''") + "'`n" }
	}
}

. ([scriptblock]::Create([IO.StreamReader]::new((__lathe_open $__lathe_script Read)).ReadToEnd()))
[string]$__lathe_before = -join (__lathe_exported)
# {run the line}
[IO.StreamWriter]$__lathe_writer = [IO.StreamWriter]::new((__lathe_open $__lathe_report Write))
$__lathe_writer.Write($__lathe_before + [char]0 + -join (__lathe_exported) + [char]0 + $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath)
$__lathe_writer.Close()
