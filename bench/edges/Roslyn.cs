// Prints each C# file under a folder, and then "file, defining file, name" for each name that Roslyn binds.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

string[] implicitUsings = { "System", "System.IO", "System.Linq", "System.Collections.Generic", "System.Threading", "System.Threading.Tasks" };
CSharpParseOptions options = new(LanguageVersion.Preview, preprocessorSymbols: args);
List<SyntaxTree> trees = Directory.EnumerateFiles(".", "*.cs", SearchOption.AllDirectories)
    .Select(file => CSharpSyntaxTree.ParseText(File.ReadAllText(file), options, Path.GetRelativePath(".", file))).ToList();
SyntaxTree usings = CSharpSyntaxTree.ParseText(string.Concat(implicitUsings.Select(space => $"global using {space};")), options);
IEnumerable<MetadataReference> framework = Directory.EnumerateFiles(Path.GetDirectoryName(typeof(object).Assembly.Location), "*.dll")
    .Select(file => MetadataReference.CreateFromFile(file));
CSharpCompilation compilation = CSharpCompilation.Create("measured", trees.Append(usings), framework,
    new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary, allowUnsafe: true));

foreach (SyntaxTree tree in trees)
{
    Console.WriteLine(tree.FilePath);
}
foreach (SyntaxTree tree in trees)
{
    SemanticModel model = compilation.GetSemanticModel(tree);
    foreach (SimpleNameSyntax name in tree.GetRoot().DescendantNodes().OfType<SimpleNameSyntax>())
    {
        SymbolInfo info = model.GetSymbolInfo(name);
        ISymbol symbol = info.Symbol ?? info.CandidateSymbols.FirstOrDefault();
        if (name.IsVar || symbol is null or INamespaceSymbol or IParameterSymbol or ITypeParameterSymbol)
        {
            continue;
        }
        foreach (Location location in symbol.OriginalDefinition.Locations.Where(place => place.IsInSource))
        {
            Console.WriteLine($"{tree.FilePath}\t{location.SourceTree.FilePath}\t{name.Identifier.ValueText}");
        }
    }
}
