; The Inno Setup recipe. Pass /DVersion=x.y.z.
[Setup]
AppName=BEI Studio
AppVersion={#Version}
DefaultDirName={autopf}\BEI Studio
PrivilegesRequired=lowest
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
LicenseFile=..\LICENSE
OutputDir=..\dist
OutputBaseFilename=bei-studio-windows

[Files]
Source: "..\dist\bei-studio\*"; DestDir: "{app}"; Flags: recursesubdirs

[Icons]
Name: "{autoprograms}\BEI Studio"; Filename: "{app}\BEI Studio.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\BEIStudio.Picture"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\BEIStudio.Picture\shell\open\command"; ValueType: string; ValueData: """{app}\BEI Studio.exe"" ""%1"""
#dim Suffixes[10] {"png", "jpg", "jpeg", "tif", "tiff", "webp", "avif", "gif", "bmp", "dng"}
#define i
#sub Offer
Root: HKA; Subkey: "Software\Classes\.{#Suffixes[i]}\OpenWithProgids"; ValueType: string; ValueName: "BEIStudio.Picture"; Flags: uninsdeletevalue
#endsub
#for {i = 0; i < DimOf(Suffixes); i++} Offer
