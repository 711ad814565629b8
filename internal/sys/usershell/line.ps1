# Runs $__lathe_line, and has PowerShell exit as bash would: with the code of the last command.
$ProgressPreference = 'SilentlyContinue'
$OutputEncoding = [Console]::InputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
[bool]$__lathe_ok = $true
[int]$__lathe_code = 0
try {
	# Parsed alone first, so that an unfinished line cannot run on into what follows it.
	$null = [scriptblock]::Create($__lathe_line)
	. ([scriptblock]::Create($__lathe_line + "`n`n`$__lathe_ok = `$?"))
	if (-not $__lathe_ok) {
		$__lathe_code = $LASTEXITCODE
		# Version 5.1 takes a program's redirected stderr for a failure.
		if ($__lathe_code -eq 0 -and "$($Error[0].FullyQualifiedErrorId)" -notlike 'NativeCommandError*') { $__lathe_code = 1 }
	}
} catch {
	$__lathe_code = if ($_.Exception -is [Management.Automation.CommandNotFoundException]) { 127 } else { 1 }
	[Exception]$__lathe_cause = if ($_.Exception.InnerException -is [Management.Automation.ParseException]) { $_.Exception.InnerException } else { $_.Exception }
	[Console]::Error.WriteLine($__lathe_cause.Message)
}
# Unlike "exit", this lets a table that is still being laid out be printed.
$Host.SetShouldExit($__lathe_code)
