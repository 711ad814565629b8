package usershell

// JavaProxy is the variable in which a sandbox gives the options that send Java to its proxy.
const JavaProxy = "LATHE_JAVA_PROXY"

// addJavaProxy comes after the user's and the model's own values, which would otherwise replace those options.
const addJavaProxy = `[ -z "${` + JavaProxy + `-}" ] || export MAVEN_OPTS="${MAVEN_OPTS-}$` + JavaProxy + `" GRADLE_OPTS="${GRADLE_OPTS-}$` + JavaProxy + `"` + "\n"
